"""For the API reference: show the public names and signatures, which exist only at run time."""

import inspect
import re

import griffe

import tealeaves


class RunTimeInterface(griffe.Extension):
    def on_package(self, *, pkg, **_):
        pkg.docstring = None
        pkg.exports = sorted(tealeaves.__all__, key=lambda name: (name[0].isupper(), name))
        for name in pkg.exports:
            documented, exported = pkg[name].final_target, getattr(tealeaves, name)
            if inspect.isfunction(exported):
                _describe(documented, exported)
            elif inspect.isclass(exported):
                _tabulate_attributes(documented)


def _describe(documented, function):
    parameters = inspect.signature(function).parameters.values()
    documented.parameters = griffe.Parameters(*map(_parameter, parameters))
    documented.docstring.value = inspect.getdoc(function)
    documented.decorators = []


def _parameter(parameter):
    # The type without its `Option`, and without the names of modules.
    kind = inspect.formatannotation(parameter.annotation.__origin__)
    return griffe.Parameter(
        parameter.name,
        annotation=re.sub(r"\b(?:[a-z_]+\.)+(?=[A-Z])", "", kind),
        kind=griffe.ParameterKind[parameter.kind.name.lower()],
        default=None if parameter.default is parameter.empty else repr(parameter.default),
    )


def _tabulate_attributes(documented):
    """One table, in place of a heading for each."""
    documented.docstring = documented.docstring or griffe.Docstring("", parent=documented)
    sections = documented.docstring.parsed
    tables = [one for one in sections if isinstance(one, griffe.DocstringSectionAttributes)]
    rows = {row.name: row for table in tables for row in table.value}
    for name, member in list(documented.members.items()):
        if member.is_attribute:
            documented.del_member(name)
            if not name.startswith("_") and name != "presenter" and name not in rows:
                text = member.docstring.value if member.docstring else ""
                rows[name] = griffe.DocstringAttribute(
                    name, description=text, annotation=member.annotation
                )
    sections[:] = [one for one in sections if one not in tables]
    if rows:
        sections.append(griffe.DocstringSectionAttributes(list(rows.values())))
