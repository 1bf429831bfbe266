"""Small projects. Each has a `find_user` with a caller in another file, and a `Cache.get` whose
name other things share."""

PROJECTS = {
    "java": {
        "Store.java": """
public interface Store extends Closer {
    void open();
    /** Fetches the account with a badge. */
    User findUser(int id);
    void purge();
}""",
        "DiskStore.java": """
public class DiskStore implements Store {
    public void open() { journal.replay(); }
    @Override
    public User findUser(int id) {
        return decodeRow(seekRow(id));
    }
    public void purge() { journal.truncate(); }
}""",
        "Cache.java": """
class Cache {
    Entry get(String key) {
        return decodeRow(seekRow(key));
    }
}""",
        "Login.java": """
class Login {
    private Store backend;
    void signIn(Map<String, String> headers) {
        String token = headers.get("token");
        User visitor = backend.findUser(token);
    }
    void warm(Cache recent) {
        Entry hit = recent.get("home");
    }
}""",
    },
    "csharp": {
        "IStore.cs": """
public interface IStore
{
    /// <summary>Fetches the account with a badge.</summary>
    User FindUser<T>(int id);
}""",
        "DiskStore.cs": """
public class DiskStore
    : IStore
{
    public User FindUser<T>(int id)
    {
        return DecodeRow(SeekRow(id));
    }
}""",
        "Cache.cs": """
class Cache
{
    public Entry Get(string key) => DecodeRow(SeekRow(key));
}""",
        "Login.cs": """
class Login
{
    private readonly IStore _backend;
    void SignIn(Headers headers)
    {
        var token = headers.Get("token");
        var visitor = _backend.FindUser<int>(token);
    }
    void Warm()
    {
        var recent = new Cache();
        var hit = recent.Get("home");
    }
}""",
    },
    "python": {
        "store.py": '''
class Store:
    def find_user(self, id):
        """Fetches the account with a badge."""
''',
        "disk.py": """
class DiskStore(store.Store):
    def find_user(self, id):
        return decode_row(seek_row(id))
""",
        "memo.py": """
class Cache:
    def get(self, key):
        return decode_row(seek_row(key))

def make_key(parts):
    return tuple(parts)
""",
        "login.py": """
from .memo import Cache, make_key

def sign_in(headers, backend: Store):
    token = headers.get("token")
    visitor = backend.find_user(make_key(token))

def warm():
    recent = Cache()
    hit = recent.get("home")
""",
    },
    "typescript": {
        "store.ts": """
export interface Store {
  /** Fetches the account with a badge. */
  findUser(id: number): User;
}""",
        "disk.ts": """
export class DiskStore implements Store {
  async findUser(id: number) {
    return decodeRow(seekRow(id));
  }
}""",
        "memo.js": """
export class Cache {
  get(key) {
    return decodeRow(seekRow(key));
  }
}
export const makeKey = (parts) => parts.join();
""",
        "login.ts": """
import { Cache, makeKey } from "./memo";
export async function signIn(headers, backend: Store) {
  const token = headers.get("token");
  const visitor = await backend.findUser(makeKey(token));
}
const warm = () => {
  const recent = new Cache();
  const hit = recent.get("home");
};""",
    },
    "go": {
        "disk.go": """package app
func (d *DiskStore) FindUser(id int) *User {
	return decodeRow(seekRow(id))
}""",
        "memo.go": """package app
func (c *Cache) Get(key string) *Entry {
	return decodeRow(seekRow(key))
}
func seekRow(key string) int {
	return offsets[key]
}""",
        "login.go": """package app
func signIn(headers http.Header, backend *DiskStore) {
	token := headers.Get("token")
	visitor, err := backend.FindUser(token)
}
func warm() {
	recent := NewCache()
	hit := recent.Get("home")
}""",
    },
    "rust": {
        "store.rs": """
pub trait Store {
    /// Fetches the account with a badge.
    fn find_user(&self, id: u32) -> User;
}""",
        "disk.rs": """
impl<T> Store for DiskStore<T> {
    fn find_user(&self, id: u32) -> User {
        decode_row(seek_row(id))
    }
}""",
        "memo.rs": """
impl Cache {
    pub(crate) fn get(&self, key: &str) -> Entry {
        decode_row(seek_row(key))
    }
}""",
        "login.rs": """
fn sign_in(headers: &Headers, backend: &mut DiskStore) {
    let token = headers.get("token");
    let visitor = backend.find_user(token);
}
fn warm() {
    let recent = Cache::new();
    let hit = recent.get("home");
}""",
    },
    "cpp": {
        "disk.h": """
class DiskStore : public Store {
public:
  // Fetches the account with a badge.
  User* findUser(int id);
};""",
        "disk.cc": """
User* DiskStore::findUser(int id)
{
  return decodeRow(seekRow(id));
}""",
        "memo.cc": """
Entry Cache::get(const Key& key)
{
  return decodeRow(seekRow(key));
}""",
        "login.cc": """
void signIn(Headers* headers, std::shared_ptr<DiskStore> backend)
{
  auto token = headers->get("token");
  auto visitor = backend->findUser(token);
}
void warm(Cache& recent)
{
  auto hit = recent.get("home");
}""",
    },
    "c": {
        "disk.h": """
/* Fetches the account with a badge. */
struct user *find_user(int);
""",
        "disk.c": """
struct user *
find_user(int id)
{
	return decode_row(seek_row(id));
}""",
        "memo.c": """
struct entry *get(const char *key)
{
	return decode_row(seek_row(key));
}""",
        "login.c": """
static void sign_in(struct headers *headers)
{
	token = headers->get("token");
	visitor = find_user(token);
}
void warm(void)
{
	hit = get("home");
}""",
    },
}

# Enough names to make habits of, some of them near the number that it takes.
HABITS = (
    "fetch_alpha fetch_beta fetch_gamma find_delta find_epsilon get_zeta get_eta to_user of_user"
)
_PLAIN = {
    "java": ("More.java", "class More {{\n    int {}(int row) {{ return seekRow(row); }}\n}}\n"),
    "csharp": ("More.cs", "partial class More\n{{\n    int {}(int row) => SeekRow(row);\n}}\n"),
    "python": ("more.py", "def {}(row):\n    return seek_row(row)\n"),
    "typescript": ("more.ts", "function {}(row) {{\n  return seekRow(row);\n}}\n"),
    "go": ("more.go", "func {}(row int) int {{\n\treturn seekRow(row)\n}}\n"),
    "rust": ("more.rs", "fn {}(row: u32) -> u32 {{\n    seek_row(row)\n}}\n"),
    "cpp": ("more.cc", "int {}(int row)\n{{\n  return seekRow(row);\n}}\n"),
    "c": ("more.c", "int {}(int row)\n{{\n\treturn seek_row(row);\n}}\n"),
}
for language, (file, template) in _PLAIN.items():
    PROJECTS[language][file] = "".join(map(template.format, HABITS.split()))
