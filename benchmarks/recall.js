// Prints the [name, line] of each function that Babel finds, for each path on standard input.
const { parse } = require("@babel/parser");
const { readFileSync } = require("fs");

const BINDINGS = {
  VariableDeclarator: ["id", "init"],
  AssignmentExpression: ["left", "right"],
  ObjectProperty: ["key", "value"],
  ClassProperty: ["key", "value"],
  ClassPrivateProperty: ["key", "value"],
};

function* names(node) {
  const [target, value] = BINDINGS[node.type] ?? [];
  const isAnonymous = /FunctionExpression$/.test(node[value]?.type) && !node[value].id;
  let name = isAnonymous ? node[target] : /Function|Method/.test(node.type) && node.body && (node.id ?? node.key);
  let isComputed = node.computed;
  if (name?.type === "MemberExpression" && !isComputed) [name, isComputed] = [name.property, name.computed];
  const text = name?.type === "StringLiteral" ? name.value : !isComputed && (name?.id?.name ?? name?.name);
  if (text) yield [text, name.loc.start.line];
  for (const child of Object.values(node).flat()) if (child?.type) yield* names(child);
}

for (const path of readFileSync(0, "utf8").split("\n").filter(Boolean)) {
  const plugins = /\.ts$/.test(path) ? ["typescript"] : [/\.tsx$/.test(path) ? "typescript" : "flow", "jsx"];
  const options = { sourceType: "unambiguous", errorRecovery: true, plugins: [...plugins, "decorators-legacy"] };
  let found = [];
  try {
    found = [...names(parse(readFileSync(path, "utf8"), options).program)];
  } catch (error) {
    console.error(`${path}: ${error.message}`);
  }
  console.log(JSON.stringify(found));
}
