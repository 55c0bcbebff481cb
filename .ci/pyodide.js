// node pyodide.js WHEEL SCRIPT: unpack the wheel in Pyodide, and run `python SCRIPT purefit` there.
const { readFileSync } = require("node:fs");
const { loadPyodide } = require("pyodide");

async function main(wheel, script) {
  const pyodide = await loadPyodide();
  console.log(`Pyodide ${pyodide.version}, node ${process.version}`);
  pyodide.unpackArchive(new Uint8Array(readFileSync(wheel)), "wheel");
  pyodide.runPython(`
import sys
from purefit.cli import main
assert main(["info"]) == 0
sys.argv[1:] = ["purefit"]`);
  pyodide.runPython(readFileSync(script, "utf8"));
}

main(...process.argv.slice(2)).catch((error) => {
  console.error(error.message);
  process.exit(1);
});
