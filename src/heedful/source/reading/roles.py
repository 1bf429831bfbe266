"""From a node's place in any grammar's tree to a role that all languages share.

A node inherits its parent's role, unless a rule here gives it another.
"""

from __future__ import annotations

from heedful.source.reading.tags import Mark, Role

# Keys are "parent.field", ".field" (under any parent) or a node type, tried in that order.
_ROLE_RULES = {
    Role.CALLEE: """.function method_invocation.name macro_invocation.macro
        jsx_opening_element.name jsx_self_closing_element.name""",
    Role.RECEIVER: """.object selector_expression.operand field_expression.value .scope .path
        field_expression.argument member_access_expression.expression qualified_type.package""",
    Role.CONSTRUCTED: """object_creation_expression.type new_expression.constructor
        new_expression.type composite_literal.type struct_expression.name""",
    Role.RETURN_TYPE: """.return_type .returns .result method_declaration.type trailing_return_type
        function_definition.type local_function_statement.type""",
    Role.TYPE: ".type type_annotation type_arguments type_argument_list type_parameters throws",
    Role.LOCAL: """variable_declarator.name let_declaration.pattern short_var_declaration.left
        declaration.declarator var_spec.name for_statement.left for_in_statement.left""",
    Role.ASSIGNED: """assignment.left assignment_expression.left assignment_statement.left
        augmented_assignment.left augmented_assignment_expression.left
        compound_assignment_expr.left""",
    Role.KEY: ".key keyword_argument.name field_initializer.field argument.name",
    Role.PARAMETER: ".parameters .parameter",
    Role.DEFINED: """method_declaration.name function_definition.name function_declaration.name
        function_item.name method_definition.name local_function_statement.name
        function_declarator.declarator function_signature_item.name method_signature.name""",
    Role.ANNOTATION: """decorator annotation marker_annotation attribute_list attribute_item
        attribute_specifier""",
    Role.SCOPE: "method_declaration.receiver explicit_interface_specifier",
    Role.VALUE: """.arguments .value .right .index .subscript .default_value .body token_tree
        interpolation template_substitution""",
}
_ZONE_RULES = {
    Mark.IN_RETURN: "return_statement return_expression arrow_expression_clause yield",
    Mark.IN_CONDITION: ".condition",
    Mark.IN_THROW: "throw_statement throw_expression raise_statement catch_clause except_clause",
    Mark.IN_LOOP: """for_statement for_in_statement enhanced_for_statement foreach_statement
        for_range_loop for_expression while_statement while_expression loop_expression""",
    Mark.IN_ARGUMENT: ".arguments",
    Mark.IN_PARAMETERS: ".parameters .parameter",
}
_ROLES = {key: role for role, keys in _ROLE_RULES.items() for key in keys.split()}
_ZONES = {key: zone for zone, keys in _ZONE_RULES.items() for key in keys.split()}
_MEMBER_FIELDS = {".property", ".field", ".attribute", "member_access_expression.name"}
# These hold for the whole subtree.
_LASTING = {Role.ANNOTATION, Role.RETURN_TYPE, Role.PARAMETER_TYPE, Role.SCOPE}
_KINDS_OF_TYPE = {*_LASTING, Role.CONSTRUCTED, Role.RECEIVER}


def descend(role: Role, zones: int, parent: str, field: str | None, node: str) -> tuple[Role, int]:
    """The role and zones of a child, given its parent's."""
    keys = (f"{parent}.{field}", f".{field}", node)
    for key in keys:
        zones |= _ZONES.get(key, 0)
    if role in _LASTING:
        return role, zones
    inherited, role = role, next((_ROLES[key] for key in keys if key in _ROLES), role)
    if role in (Role.VALUE, Role.RECEIVER) and _MEMBER_FIELDS.intersection(keys):
        role = Role.MEMBER
    qualifies_a_type = role == Role.RECEIVER and inherited in (Role.TYPE, Role.CONSTRUCTED)
    is_a_type = node == "type_identifier" and role not in _KINDS_OF_TYPE
    if qualifies_a_type or is_a_type:
        role = Role.TYPE
    if role == Role.TYPE and zones & Mark.IN_PARAMETERS:
        role = Role.PARAMETER_TYPE
    return role, zones
