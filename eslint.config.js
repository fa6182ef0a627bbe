import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["target"] },
  js.configs.recommended,
  {
    files: ["web/**/*.js"],
    ignores: ["web/tests/**"],
    // The syntax that the oldest supported browsers can parse.
    languageOptions: { ecmaVersion: 2017, globals: globals.browser },
    rules: {
      "no-restricted-properties": [
        "error",
        { property: "innerHTML" },
        { property: "insertAdjacentHTML" },
      ],
      // That syntax has no `catch` without a binding.
      "no-unused-vars": ["error", { caughtErrorsIgnorePattern: "^_$" }],
    },
  },
  {
    files: ["web/tests/*.js", "tests/**/*.js", "load-tests/**/*.js"],
    languageOptions: { globals: globals.node },
  },
];
