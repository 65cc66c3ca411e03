/** Finds the `graticule` program. This looks at files, and runs none. */

import { accessSync, constants, statSync } from "node:fs";
import * as path from "node:path";

const ENVIRONMENT_FOLDERS = [".venv", "venv", "env", ".conda", ".pixi/envs/default"];

export interface Machine {
  windows: boolean;
  home: string;
  variables: Record<string, string | undefined>;
  isProgram: (file: string) => boolean;
}

export interface Search {
  found: string | undefined;
  /** Every place that could hold the program, the preferred first. */
  candidates: string[];
}

/** A setting that names no program finds nothing: a different server would be a surprise. */
export function locate(setting: string, folders: string[], machine: Machine): Search {
  const places = setting
    ? configured(setting, folders, machine)
    : [...inEnvironments(folders, machine), ...onPath("graticule", machine)];
  const candidates = [...new Set(places.map((file) => withSuffix(file, machine)))];
  return { found: candidates.find(machine.isProgram), candidates };
}

export function isProgram(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

function configured(setting: string, folders: string[], machine: Machine): string[] {
  const paths = pathsOf(machine);
  const file = setting
    .replace(/^"(.*)"$/, "$1") // as Windows copies a path
    .replace(/^(~|\$\{userHome\})(?=[\\/])/, () => machine.home)
    .replace(/^\$\{workspaceFolder\}/, ".");
  if (paths.isAbsolute(file)) return [paths.normalize(file)];
  if (paths.basename(file) === file) return onPath(file, machine);
  return folders.map((folder) => paths.join(folder, file));
}

function inEnvironments(folders: string[], machine: Machine): string[] {
  const paths = pathsOf(machine);
  const own = folders.flatMap((folder) =>
    ENVIRONMENT_FOLDERS.map((name) => paths.join(folder, name)),
  );
  const active = absolute([machine.variables.VIRTUAL_ENV, machine.variables.CONDA_PREFIX], machine);
  const programs = machine.windows ? "Scripts" : "bin";
  return [...own, ...active].map((environment) => paths.join(environment, programs, "graticule"));
}

function onPath(name: string, machine: Machine): string[] {
  const paths = pathsOf(machine);
  const entries = machine.variables.PATH?.split(paths.delimiter) ?? [];
  const folders = machine.windows ? entries.map((entry) => entry.replaceAll('"', "")) : entries;
  return absolute(folders, machine).map((folder) => paths.join(folder, name));
}

/** A relative folder would depend on wherever VS Code happened to be started. */
function absolute(folders: (string | undefined)[], machine: Machine): string[] {
  return folders.filter((each): each is string => pathsOf(machine).isAbsolute(each ?? ""));
}

function withSuffix(file: string, machine: Machine): string {
  return machine.windows && !/\.exe$/i.test(file) ? `${file}.exe` : file;
}

function pathsOf(machine: Machine): path.PlatformPath {
  return machine.windows ? path.win32 : path.posix;
}
