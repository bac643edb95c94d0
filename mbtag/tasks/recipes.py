"""From the user's choice of recipe and settings to the recipe that a task trains."""

from collections.abc import Mapping
from typing import Any

from mbtag.base.progress import notify
from mbtag.tagging.recipes import SHARED_SETTINGS, Recipe, built_in, load_recipe


def choose_recipe(name: str | None, settings: Mapping[str, Any] | None = None) -> Recipe:
    """A recipe by name or file. By default it is the forest, unless that lacks some `settings`."""
    of_patterns = sorted(set(settings or ()) - SHARED_SETTINGS)
    recipe = load_recipe(name or ("igtree" if of_patterns else "forest"))
    with_settings(recipe, settings)  # so that a mistake shows before the corpus is read
    if of_patterns and not name:
        option = "--" + of_patterns[0].replace("_", "-")
        notify(f"the default recipe, forest, has no {option}, so this trains the recipe igtree")
    return recipe


def in_place_of_default(recipe: Recipe, name: str) -> Recipe:
    """The built-in recipe `tasks/NAME`, unless the user chose another than the default."""
    return built_in(f"tasks/{name}") if recipe == built_in("forest") else recipe


def with_settings(recipe: Recipe, settings: Mapping[str, Any] | None) -> Recipe:
    return recipe.with_settings(settings) if settings else recipe
