"""Write commands.md and api.md from the code: python docs/reference.py"""

import inspect
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, get_args

import typer

import syntagma
from syntagma.cli import COMMANDS, application

NOTICE = "<!-- Made from the code by docs/reference.py. Do not edit. -->\n"
COMMANDS_OPENING = """# Commands

This is what `syntagma COMMAND --help` prints. After `syntagma --install-completion`, Tab completes commands,
options, their choices and the names of files.

No FILE, or `-`, is standard input. Results go to standard output or `-o`, and progress and messages to
standard error. The exit status is 0 when done, 1 if the input or the model is at fault, and 2 for wrong
usage. An option that does not apply to the model or the method is refused.
"""
API_OPENING = """# Python API

Each name is in the package, as `syntagma.load` or `syntagma.CRF`, and the code has its types. Every model
also has `info()` and `save(path)`, and `load` opens it again. `threads=None` is one thread for each core, and
`progress=True` draws a bar. Methods that the manual does not name serve the package itself, and may change.
"""
# The order of the API's sections, and the packages whose names each one has.
SECTIONS = {
    "Opening models": ["loading"],
    "Annotating": ["pipeline"],
    "Whole corpora": ["corpora"],
    "Documents and errors": ["core"],
    "Files": ["formats"],
    "Tagging": ["tagging"],
    "Parsing": ["parsing", "grammar"],
    "Language models": ["lm", "generation"],
    "Classifiers": ["classify", "text"],
    "Search and vectors": ["search", "vectors"],
    "Unsupervised models": ["unsupervised"],
    "Scores and plots": ["metrics", "plots"],
    "Explanations": ["working", "course"],
}
# Members that the package's parts need of each other, and users do not.
INTERNAL = """
    allow annotate_block bags batch_size batch_words breadth columns contexts decide describe direction
    featurise fit_features fit_terms fractions from_file from_typed has_threads in_batches info knows
    lattices like log_totals nearest normaliser numbers_in one_row open_labels pack packed parser paths
    posterior predict_each prepare rankings row rows rows_of save score_lines scorer scores spellings spelt
    spread suffix_for taggings telling terminals to_file units unlisted unpack word_scores writes_records
    Classifier.fit Featuriser.features File.of LanguageModel.predict NetworkClassifier.read
    NetworkClassifier.run Featuriser.sizes counted_as extras has_patterns running_totals
""".split()  # noqa: SIM905
# The classes that users call themselves.
CONSTRUCTED = ("Featuriser", "File", "Mixture", "Vectors", "AnnotateJob", "ClassifyJob", "ScoreJob", "TagJob")


def commands() -> dict[str, Any]:
    """Return Typer's own description of each command."""
    top: Any = typer.main.get_command(application())
    found = top.commands | {f"train {kind}": each for kind, each in top.commands["train"].commands.items()}
    return {name: found[name] for name in COMMANDS}


def entry(command: Any, parameter: Any) -> tuple[str, str]:
    """Return an argument or an option as it is typed, and its help."""
    if parameter.param_type_name == "argument":
        return parameter.metavar, parameter.help or ""
    flags = ", ".join([*sorted(parameter.opts, key=len), *parameter.secondary_opts])
    if parameter.is_flag:
        return flags, parameter.help
    kind, *_ = get_args(inspect.signature(command.callback).parameters[parameter.name].annotation)
    value = parameter.metavar or "|".join(re.findall("'(.*?)'", str(kind)))  # the choices of a Literal
    unsaid = parameter.show_default and parameter.default not in (None, "-")
    default = f" Default: {parameter.default}." if unsaid else ""
    return f"{flags} {value}", f"{parameter.help}{default}"


def usage(name: str, command: Any) -> str:
    words = ["syntagma", name]
    for each in command.params:
        if each.param_type_name == "argument":
            word = each.metavar + "..." * (each.nargs == -1)
            words.append(word if each.required else f"[{word}]")
    needed = (each for each in command.params if each.required and each.param_type_name == "option")
    return " ".join([*words, *(f"{min(each.opts, key=len)} {each.metavar}" for each in needed)])


def plain(text: str) -> str:
    """Put text on one line, and keep Markdown from reading <s>, * or | as its own."""
    parts = re.split("(`.*?`)", " ".join(text.split()))
    return "".join(part if at % 2 else re.sub(r"([<*|$])", r"\\\1", part) for at, part in enumerate(parts))


def table(heading: str, entries: list[tuple[str, str]]) -> str:
    rows = ["| `{}` | {} |".format(typed.replace("|", r"\|"), plain(text)) for typed, text in entries]
    return "\n".join([f"| {heading} | Meaning |", "|---|---|", *rows, ""]) if rows else ""


def command_reference() -> str:
    """An option that many commands have in the same words is described once, before them all."""
    entries = {name: [entry(each, p) for p in each.params] for name, each in commands().items()}
    uses = Counter(each for found in entries.values() for each in found if each[0].startswith("-"))
    flag_of = {each: each[0].split()[0].rstrip(",") for each in uses}
    flags = Counter(map(flag_of.get, uses.elements()))
    shared = {flag_of[each]: each for each, n in uses.items() if n > max(2, flags[flag_of[each]] / 3)}
    parts = [NOTICE, COMMANDS_OPENING, " · ".join(f"[{n}](#{n.replace(' ', '-')})" for n in entries) + "\n"]
    parts += ["## Shared options\n", table("Option", [shared[flag] for flag in sorted(shared)])]
    for name, command in commands().items():
        own = [each for each in entries[name] if each not in shared.values()]
        also = ", ".join(f"`{flag}`" for flag, each in sorted(shared.items()) if each in entries[name])
        parts += [f"## {name}\n", f"`{usage(name, command)}`\n", f"{plain(command.help)}\n"]
        parts += [table("Argument", own), f"[Shared](#shared-options): {also}.\n" * bool(also)]
    return "\n".join(filter(None, parts))


def prose(thing: Any) -> str:
    """Return a docstring without its examples, and with any table of arguments as sentences."""
    text = re.split(r"\n\s*>>> ", thing.__doc__ or "")[0]
    return plain(re.sub(r"(?m)^ +(\w+(?:, \w+)?) {2,}(.*)", r"`\1`: \2.", text))


def call(name: str, function: Any) -> str:
    """Return a signature without its types."""
    given = inspect.signature(function).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in given if each.name not in ("self", "cls")]
    return f"`{name}{inspect.Signature(bare)}`"


def describe(kind: type, public: list[type]) -> Iterator[str]:
    """Yield the lines about a class, but for what it has from a public base."""
    title, base = kind.__name__, next((each for each in kind.__mro__[1:] if each in public), object)
    own = [each for each in kind.__mro__ if each not in base.__mro__ and "syntagma" in each.__module__]
    found = dict.fromkeys(getattr(kind, "__match_args__", ()), ...)  # a record's fields
    found |= {name: member for each in own[::-1] for name, member in vars(each).items() if name not in found}
    found = {
        name: member
        for name, member in found.items()
        if (name[0] != "_" or name == "__call__") and not {name, f"{title}.{name}"} & {*INTERNAL}
    }
    fields = [name for name, each in found.items() if each is ... or type(each).__name__ == "_Column"]
    about = prose(kind) + f" It extends [{base.__name__}](#{base.__name__.lower()})." * (base is not object)
    if title in CONSTRUCTED:
        about = f"{call(title, kind)}: {about}"
    elif fields:
        about += f" Fields: {', '.join(f'`{name}`' for name in fields)}."
    yield f"### {title}\n\n{about}\n"
    for name, member in found.items():
        function = getattr(member, "__func__", member)
        if isinstance(member, property | cached_property) and member.__doc__:
            yield f"- `{name}`: {prose(member)}"
        elif name == "fit" and function is not member:  # a classifier's, which `train` passes its settings to
            settings = re.sub(r", (seed|threads)(=\w+)?", "", call("", function)).partition("*, ")[2][:-2]
            yield f"- Settings of `train`: `{settings}`. {prose(function)}"
        elif inspect.isfunction(function) and function.__doc__ and function.__name__ == name:
            yield f"- {call(name if function is member else f'{title}.{name}', function)}: {prose(function)}"


def once(line: str, earlier: list[str]) -> str:
    """Shorten a method's line if its section has it already."""
    repeated = len(line) > 200 and any(line in text for text in earlier)
    return f"{line.partition('(')[0]}`: As above." if repeated else line


def api_reference() -> str:
    things = {name: getattr(syntagma, name) for name in syntagma.__all__}
    public = [thing for thing in things.values() if inspect.isclass(thing)]
    section_of = {package: title for title, packages in SECTIONS.items() for package in packages}
    functions, classes = defaultdict(list), defaultdict(list)
    for name, thing in sorted(
        things.items(), key=lambda item: (len(getattr(item[1], "__mro__", ())), item[0])
    ):
        title = section_of[thing.__module__.split(".")[1]]
        if thing in public:
            lines = [once(line, classes[title]) for line in describe(thing, public)]
            classes[title].append("\n".join(lines).rstrip() + "\n")
        else:
            functions[title].append(f"- {call(name, thing)}: {prose(thing)}\n")
    parts = [NOTICE, API_OPENING]
    for title in SECTIONS:
        parts += [f"## {title}\n", "".join(functions[title]), *classes[title]]
    return "\n".join(filter(None, parts))


PAGES = {"commands.md": command_reference, "api.md": api_reference}

if __name__ == "__main__":
    for page, make in PAGES.items():
        Path(__file__).with_name(page).write_text(make(), "utf-8")
