"""A Griffe extension that fills two gaps in the site's API reference."""

from griffe import Class, Docstring, ExprCall, ExprName, Extension, Object


class CompleteReference(Extension):
    def on_instance(self, *, obj: Object, **_: object) -> None:
        """List a public name even without a docstring, but not each such field and method."""
        if obj.parent and obj.parent.is_module and not obj.is_module and not obj.docstring:
            obj.docstring = Docstring("", parent=obj)

    def on_class_instance(self, *, cls: Class, **_: object) -> None:
        """Present pydantic's dataclasses as the standard ones, whose signatures Griffe knows."""
        for call in (decorator.value for decorator in cls.decorators):
            if (
                isinstance(call, ExprCall)
                and call.canonical_path == "pydantic.dataclasses.dataclass"
            ):
                call.function = ExprName("dataclasses.dataclass")
