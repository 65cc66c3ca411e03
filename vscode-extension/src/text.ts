/** Wording for the places where VS Code shows text. */

const ZERO_WIDTH_SPACE = "\u200b";

/**
 * Text that VS Code shows as it stands. Notifications would make `[a](command:b)` a link that runs
 * a command, and quick picks would make `$(a)` an icon. Notifications have no escape character.
 */
export function literal(text: string): string {
  return text.replace(/(?<=[\]$])(?=\()/g, ZERO_WIDTH_SPACE);
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function capitalised(text: string): string {
  return text.replace(/^[a-z]/, (letter) => letter.toUpperCase());
}

/** JSON on one line, spaced as the command line prints it. */
export function oneLine(value: unknown): string {
  // A string's own line breaks are escaped, so those found here are all layout.
  return JSON.stringify(value, undefined, 1).replace(/(,?)\n */g, (_, comma) =>
    comma ? ", " : "",
  );
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
