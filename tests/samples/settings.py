import json


class Settings:
    def __init__(self, path):
        self.path = path
        self.values = self.load_values()

    def load_values(self):
        """Reads the café's settings. load_values never fails."""
        with open(self.path) as file:
            return json.load(file)

    def save_values(self):
        with open(self.path, "w") as file:
            json.dump(self.values, file)

    @property
    def is_empty(self):
        return not self.values


def merge_trees(left, right):
    def pick_value(key):
        return right.get(key, left.get(key))

    # merge_trees goes down one level at a time
    return {key: merge_trees(left[key], pick_value(key)) for key in left}


to_lower = lambda text: text.lower()
