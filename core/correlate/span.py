"""The finders of records, under the name by which the first release offered them."""

from condortop.core.evidence.span import all_of, first_of, last_of

__all__ = ["all_of", "first_of", "last_of"]
