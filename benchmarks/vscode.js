// In a real VS Code, puts a fault into envs.py again and again, and prints as JSON the seconds
// from each save until the fault is listed.
// usage: node vscode.js CHROMIUM URL ROUNDS

const { chromium } = require("../tests/editors/node_modules/playwright-core");

const [executablePath, url, rounds] = process.argv.slice(2);

async function measure(page) {
  const problem = page.locator("[id='status.problems'] [aria-label^='Errors: 1']");
  const busy = page.locator(".statusbar .codicon-modifier-spin");
  const line = page.locator(".editor-instance .view-line", { hasText: /return.\[?obs/ });
  const write = async (code) => {
    await line.click();
    await page.keyboard.press("End");
    await page.keyboard.press("Shift+Home");
    await page.keyboard.insertText(code);
    await page.waitForTimeout(500);
  };
  const rest = async () => {
    await page.waitForTimeout(2500);
    await busy.waitFor({ state: "hidden" });
  };

  await page.goto(url);
  await page.locator(".explorer-item", { hasText: "envs.py" }).waitFor();
  await page.waitForTimeout(5000); // keys that arrive while the workbench starts are lost
  await page.locator(".explorer-item", { hasText: "envs.py" }).dblclick();
  await page.waitForTimeout(5000);
  const seconds = [];
  for (let round = 0; round <= rounds; round++) {
    await write(`return obs, reward + ${round}`);
    await page.keyboard.press("Control+s");
    await problem.waitFor({ state: "hidden" });
    await rest();
    await write(`return [obs], reward + ${round}`);
    const start = performance.now();
    await page.keyboard.press("Control+s");
    await page.waitForFunction(
      () => document.querySelector("[id='status.problems'] [aria-label^='Errors: 1']"),
      null,
      { polling: 10 },
    );
    seconds.push((performance.now() - start) / 1000);
    await rest();
  }
  return seconds.slice(1); // the first may still import
}

async function main() {
  const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  try {
    const page = await browser.newPage({ viewport: { width: 900, height: 700 } });
    page.setDefaultTimeout(90_000);
    await page.route((to) => to.hostname !== "127.0.0.1", (route) => route.abort());
    console.log(JSON.stringify(await measure(page)));
  } finally {
    await browser.close();
  }
}

main();
