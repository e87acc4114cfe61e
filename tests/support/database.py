"""Access to the internal `Database` of a `Store`."""


def get_database(store):
    return store._database


def fetch_rows(store, query, values=()):
    return get_database(store).fetch_rows(query, values)
