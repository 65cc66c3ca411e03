/** The JSON that a run is given. */

import { messageOf, oneLine } from "./text";

export interface LastInput {
  text: string;
  /** The entry's example at the time, which changes when its parameters do. */
  example: string;
}

export function suggestedInput(example: object | null, last: LastInput | undefined): string {
  return last?.example === oneLine(example) ? last.text : oneLine(example ?? {});
}

export function takesNoInput(example: object | null): boolean {
  return example !== null && Object.keys(example).length === 0;
}

/** Why `text` cannot be an input. The server checks its names and types. */
export function inputMistake(text: string): string | undefined {
  try {
    const value: unknown = JSON.parse(text, refuseOverflow);
    if (typeof value === "object" && value !== null) return undefined;
    return 'Give an object such as {"x": 1}, or a list of them.';
  } catch (error) {
    return `This is not valid JSON: ${messageOf(error)}`;
  }
}

/** JavaScript would send such a number on as `null`. */
function refuseOverflow(_key: string, value: unknown): unknown {
  if (value === Infinity || value === -Infinity) {
    throw new RangeError('a number is too large; infinity is written "Infinity"');
  }
  return value;
}
