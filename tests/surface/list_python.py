"""Prints what the Python package promises. Whatever can be added without a break gets a line of its own."""

import inspect
import re
import types
import typing

import pr_tracker

LITERAL = re.compile(r"Literal\[(.*?)\]")


def written(name, annotation, verb="takes"):
    """The same in every version of Python."""
    if typing.get_origin(annotation) in (typing.Union, types.UnionType):
        return " | ".join(written(name, choice, verb) for choice in typing.get_args(annotation))
    text = re.sub(r"\b(typing|collections\.abc|pr_tracker)\.", "", inspect.formatannotation(annotation))
    for values in LITERAL.findall(text):
        print(*(f"{name} {verb} {value}" for value in values.split(", ")), sep="\n")
    return LITERAL.sub("Literal", text).replace("NoneType", "None")


def function(name, value):
    signature = inspect.signature(value)
    parameters = [parameter for parameter in signature.parameters.values() if parameter.name != "self"]
    required = ", ".join(parameter.name for parameter in parameters if parameter.default is parameter.empty)
    awaited = "awaitable " if inspect.iscoroutinefunction(value) else ""
    print(f"{name}({required}) -> {awaited}{written(name, signature.return_annotation, 'gives')}")
    for position, parameter in enumerate(parameters, 1):
        own = f"{name}.{parameter.name}"
        default = "" if parameter.default is parameter.empty else f" = {parameter.default!r}"
        place = "" if parameter.kind is parameter.KEYWORD_ONLY else f", in position {position}"
        print(f"{own}: {written(own, parameter.annotation)}{default}{place}")


for name in pr_tracker.__all__:
    value = getattr(pr_tracker, name)
    if inspect.isfunction(value):
        function(name, value)
    elif inspect.ismodule(value):
        # Their keys are in json.txt.
        defined = (own for own, member in vars(value).items() if member is not getattr(typing, own, None))
        print(*(f"{name}.{own}" for own in defined if own[0] != "_"), sep="\n")
    else:
        print(*(f"{name} is a {base.__name__}" for base in value.__bases__), sep="\n")
        for own, member in vars(value).items():
            if own == "__init__" or (own[0] != "_" and callable(member)):
                function(f"{name}.{own}", member)
            elif own[0] != "_":
                print(f"{name}.{own} = {member!r}")
print(f"__version__: {type(pr_tracker.__version__).__name__}")
