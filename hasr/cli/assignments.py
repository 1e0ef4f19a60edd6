from argparse import ArgumentTypeError


def assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"write {text!r} as NAME=VALUE")
    return name, value
