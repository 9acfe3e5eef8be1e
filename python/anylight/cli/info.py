"""``anylight info``."""


def info() -> None:
    """Show the version, the instruction-set level and the number of threads."""
    from anylight import __version__, _native, get_num_threads

    print(f"version  {__version__}")
    print(f"level    {_native.LEVEL} (this machine runs: {', '.join(_native.LEVELS)})")
    print(f"threads  {get_num_threads()}")
