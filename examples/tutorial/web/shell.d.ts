// For the type checker alone. A game made by "foretick new" keeps its own shell.js.
export * from "../../../internal/starter/template/web/shell.js";
