"""The built-in families. Each `Family` in a module of this package is found by its `name`."""

import importlib
import pkgutil

from gofreport.models.families.family import Family

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")

FAMILIES: dict[str, type[Family]] = {
    family.name: family for family in sorted(Family.__subclasses__(), key=lambda each: each.name)
}

__all__ = ["FAMILIES", "Family"]
