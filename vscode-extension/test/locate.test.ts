import assert from "node:assert/strict";
import { test } from "node:test";

import { type Machine, isProgram, locate } from "../src/locate";

function linux(programs: string[], variables: Machine["variables"] = {}): Machine {
  const home = "/home/$&da";
  return { windows: false, home, variables, isProgram: (file) => programs.includes(file) };
}

function windows(programs: string[], variables: Machine["variables"] = {}): Machine {
  return { ...linux(programs, variables), windows: true, home: "C:\\Users\\Ada" };
}

test("the workspace's environments come first, then the active one, then PATH", () => {
  const programs = [
    "/a/.venv/bin/graticule",
    "/a/venv/bin/graticule",
    "/b/.venv/bin/graticule",
    "/active/bin/graticule",
    "/conda/bin/graticule",
    "/usr/bin/graticule",
  ];
  const variables = { VIRTUAL_ENV: "/active", CONDA_PREFIX: "/conda", PATH: "/bin:/usr/bin" };
  for (const [index, program] of programs.entries()) {
    assert.equal(locate("", ["/a", "/b"], linux(programs.slice(index), variables)).found, program);
  }
  assert.equal(locate("", ["/a", "/b"], linux([], variables)).found, undefined);
});

test("the setting may be absolute, relative, under home or a name on PATH", () => {
  const settings = {
    "/opt/my tools/graticule": "/opt/my tools/graticule",
    "scripts/graticule": "/b/scripts/graticule",
    "./graticule": "/a/graticule",
    "${workspaceFolder}/../tools/graticule": "/tools/graticule",
    "~/bin/graticule": "/home/$&da/bin/graticule",
    "${userHome}/bin/graticule": "/home/$&da/bin/graticule",
    graticule: "/usr/bin/graticule",
  };
  const machine = linux(["/a/.venv/bin/graticule", ...Object.values(settings)], {
    PATH: "/usr/bin",
  });
  for (const [setting, program] of Object.entries(settings)) {
    assert.equal(locate(setting, ["/a", "/b"], machine).found, program);
  }
});

test("a wrong setting does not fall back to another server", () => {
  const machine = linux(["/usr/bin/graticule"], { PATH: "/usr/bin" });
  assert.deepEqual(locate("/gone", ["/a"], machine), { found: undefined, candidates: ["/gone"] });
});

test("nothing is sought relative to the current folder", () => {
  const machine = linux([], { PATH: ".::bin:/usr/bin", VIRTUAL_ENV: "env" });
  assert.deepEqual(locate("", [], machine).candidates, ["/usr/bin/graticule"]);
  assert.deepEqual(locate("scripts/graticule", [], machine).candidates, []);
});

test("Windows has Scripts, .exe, semicolons and quotes", () => {
  const [own, shared] = [
    "C:\\p\\.venv\\Scripts\\graticule.exe",
    "C:\\Py 3\\Scripts\\graticule.exe",
  ];
  const machine = windows([own, shared], { PATH: 'C:\\Windows;"C:\\Py 3\\Scripts";' });
  assert.equal(locate("", ["C:\\p"], machine).found, own);
  assert.equal(locate("", ["C:\\q"], machine).found, shared);
  assert.equal(locate(".venv/Scripts/graticule", ["C:\\p"], machine).found, own);
  assert.equal(locate(`"${shared}"`, [], machine).found, shared);
  assert.deepEqual(locate("~\\g.EXE", [], machine).candidates, ["C:\\Users\\Ada\\g.EXE"]);
});

test("a program is an executable file", () => {
  const files = [process.execPath, __filename, __dirname, `${__dirname}/absent`];
  assert.deepEqual(files.map(isProgram), [true, false, false, false]);
});
