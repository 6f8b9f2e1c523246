"""Measurements that are not races, such as accuracy and growth: `python -m benchmarks.studies.NAME`."""


def report(name, value, at_least=None, at_most=None):
    """Print one figure, and whether it meets its target."""
    verdict = ""
    if at_least is not None:
        verdict = f"at least {at_least:g}: {'met' if value >= at_least else 'MISSED'}"
    if at_most is not None:
        verdict = f"at most {at_most:g}: {'met' if value <= at_most else 'MISSED'}"
    print(f"{name:<58}{value:>14,.{0 if value >= 1000 else 2}f}  {verdict}".rstrip(), flush=True)
