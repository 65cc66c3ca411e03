import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import * as path from "node:path";

import { isProgram } from "../src/locate";
import type { Problem } from "../src/protocol";

export const EXTENSION = path.dirname(__dirname);
export const CHECKOUT = path.dirname(EXTENSION);
export const PATH = process.env.PATH?.split(path.delimiter) ?? [];

export function read(...parts: string[]): string {
  return readFileSync(path.join(...parts), "utf8");
}

export function write(file: string, text: string, mode?: number): void {
  mkdirSync(path.dirname(file), { recursive: true });
  writeFileSync(file, text, { mode });
}

export function which(name: string): string {
  const found = PATH.map((folder) => path.resolve(folder, name)).find(isProgram);
  assert.ok(found, `${name} is not on PATH; scripts/test puts it there`);
  return found;
}

/** What the compiler says of each program. */
export function check(programs: Record<string, string>): Problem[] {
  const folder = mkdtempSync(path.join(tmpdir(), "graticule-"));
  try {
    for (const [name, text] of Object.entries(programs)) {
      write(path.join(folder, `${name}.grat`), text);
    }
    const options = { cwd: folder, encoding: "utf8" } as const;
    const result = spawnSync(which("graticule"), ["check", ".", "--format", "json"], options);
    assert.ok(result.stdout, result.stderr);
    return (JSON.parse(result.stdout) as { diagnostics: Problem[] }).diagnostics;
  } finally {
    rmSync(folder, { recursive: true });
  }
}
