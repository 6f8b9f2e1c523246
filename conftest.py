"""Source files are imported only for their doctests, since some need an extra."""


def pytest_ignore_collect(collection_path, config):
    in_source = collection_path.is_relative_to(config.rootpath / "src") and collection_path.suffix == ".py"
    return (in_source and ">>>" not in collection_path.read_text("utf-8")) or None
