"""When a class is defined again, its objects go over to the new definition, as they do in MATLAB."""

from __future__ import annotations

import gc
from typing import Any

from mgpu_kernel.runtime.objects import lifetime
from mgpu_kernel.runtime.objects.definition import Class
from mgpu_kernel.runtime.objects.instances import Instance, UserObject


def migrate(old: Class, new: Class) -> None:
    """Move the objects of a class to its new definition, unless that is another kind of class.

    New properties get their defaults, and removed ones go.
    """

    def kind(cls: Class) -> Any:
        return cls.is_handle, cls.library_base, bool(cls.enumerators)

    if kind(old) != kind(new) or old.is_old_style or new.is_old_style:
        return
    for each in [each for each in gc.get_objects() if isinstance(each, UserObject) and type(each).cls is old]:
        if not isinstance(each, Instance):
            each.__class__ = new.array
        elif not new.is_abstract and not each.is_deleted:
            kept = {name: each.fields.get(name, default) for name, default in new.defaults.items()}
            each.fields = kept | {name: each.fields[name] for name in each.added if name in each.fields}
            was_watched = isinstance(each, lifetime.Finalized)
            each.__class__ = new.scalar
            if isinstance(each, lifetime.Finalized):
                lifetime.Finalized.__init__(each)
            elif was_watched:
                lifetime.watch_end(each)
