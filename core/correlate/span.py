"""The finders of records, under the name by which the first release offered them."""

from condortop.core.evidence.span import Role, Span, all_of, first_of, last_of

QUEUE, RUN, ACTIVATION, REFUSAL = Role.QUEUE, Role.RUN, Role.ACTIVATION, Role.REFUSAL
STARTER_RUN, EVENTS, MATCHES = Role.STARTER_RUN, Role.EVENTS, Role.MATCHES

__all__ = ["Span", "all_of", "first_of", "last_of"]
__all__ += ["ACTIVATION", "EVENTS", "MATCHES", "QUEUE", "REFUSAL", "RUN", "STARTER_RUN"]
