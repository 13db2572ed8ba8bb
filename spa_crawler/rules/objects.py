"""The Python objects that a rule set names."""

import sys
from functools import reduce
from importlib import import_module, invalidate_caches
from pathlib import Path
from typing import Any

from spa_crawler.errors import RuleSetError


def import_object(reference: str, folder: Path) -> Any:
    """Import `module:name`. Modules beside the rule set are found first."""
    module_name, _, name = reference.partition(":")
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
    invalidate_caches()
    try:
        module = import_module(module_name.removesuffix(".py"))
    except Exception as error:  # The module is the user's own program, and may raise anything.
        is_absent = isinstance(error, ModuleNotFoundError) and f"{module_name}.".startswith(f"{error.name}.")
        advice = f"Put the module in {folder}, or install it" if is_absent else "Mend the module"
        raise RuleSetError(f'cannot import "{reference}": {type(error).__name__}: {error}. {advice}') from error
    try:
        return reduce(getattr, name.split("."), module)
    except AttributeError:
        origin = getattr(module, "__file__", None) or module_name
        raise RuleSetError(f'cannot import "{reference}": {origin} has no "{name}". Check the name') from None
