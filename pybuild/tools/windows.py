"""Command lines on Windows, where each program splits its own and Ninja starts no shell."""

import re

from pybuild.action import Recipe
from pybuild.errors import BuildError


def quote(arg: str) -> str:
    """One argument, as Microsoft's C runtime reads it. Backslashes are special only before a quote."""
    if arg and not re.search(r'[\s"]', arg):
        return arg
    return '"' + re.sub(r'(\\*)("|\Z)', lambda match: match[1] * 2 + (match[2] and '\\"'), arg) + '"'


def direct(recipe: Recipe) -> Recipe:
    """The recipe as one program's command line."""
    needs_shell = recipe.before or recipe.after or recipe.cwd or recipe.env or recipe.stdout
    if needs_shell or re.search(r"[\r\n]", "".join(recipe.argv)):
        raise BuildError(
            f"the step that runs {recipe.tool[0]} needs a POSIX shell, and Ninja starts none on Windows",
            help="leave cwd, env, stdout, depfile and line breaks to a script",
        )
    return recipe._replace(direct=True)
