"""How the results of these tests print."""


def one_line(result: object, **formats: str) -> str:
    """``Name(a=1.5, b=2)``, of the attributes named, each in its format."""
    fields = (f"{name}={getattr(result, name):{spec}}" for name, spec in formats.items())
    return f"{type(result).__name__}({', '.join(fields)})"
