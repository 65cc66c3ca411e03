import assert from "node:assert/strict";
import { test } from "node:test";

import { inputMistake, suggestedInput, takesNoInput } from "../src/input";
import { literal, oneLine } from "../src/text";

test("links and icons are broken up invisibly, and nothing else changes", () => {
  const text = "see [this](command:a), $(zap) and real[m] (twice)";
  assert.doesNotMatch(literal(text), /\]\(|\$\(/);
  assert.equal(literal(text).replaceAll("\u200b", ""), text);
  assert.equal(literal("f(x[0]) costs $2"), "f(x[0]) costs $2");
});

test("JSON goes on one line, with its strings untouched", () => {
  assert.equal(
    oneLine({ a: [1, { b: "x,\n y" }], c: {} }),
    '{"a": [1, {"b": "x,\\n y"}], "c": {}}',
  );
});

test("the last input is offered until the parameters change", () => {
  const last = { text: '{"x": 7}', example: '{"x": 0}' };
  assert.equal(suggestedInput({ x: 0 }, undefined), '{"x": 0}');
  assert.equal(suggestedInput({ x: 0 }, last), '{"x": 7}');
  assert.equal(suggestedInput({ x: 0, y: 0 }, last), '{"x": 0, "y": 0}');
  assert.equal(suggestedInput(null, undefined), "{}");
});

test("only an entry known to take nothing skips the prompt", () => {
  assert.deepEqual([{}, { x: 0 }, null].map(takesNoInput), [true, false, false]);
});

test("an input is a JSON object or list", () => {
  for (const good of ["{}", '{"x": "Infinity"}', '[{"x": 1}]']) {
    assert.equal(inputMistake(good), undefined);
  }
  for (const bad of ["", "{x: 1}", "3", "null", '{"x": 1e999}']) assert.ok(inputMistake(bad), bad);
});
