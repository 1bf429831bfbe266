package store

import "fmt"

func init() { fmt.Println("ready") }

// NewStore returns the café's empty store.
func NewStore() *Store {
	return &Store{values: map[string]string{}}
}

// DeleteKey removes a key.
func (s *Store) DeleteKey(key string) error {
	hasKey := func() bool { _, ok := s.values[key]; return ok }
	if !hasKey() {
		return fmt.Errorf("DeleteKey: no key %q", key)
	}
	delete(s.values, key)
	return nil
}

func (s *Store) countKeys() int {
	return len(s.values)
}
