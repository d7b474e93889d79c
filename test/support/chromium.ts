import { chromium } from 'playwright-core';
import which from 'which';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];

/** The system's own Chromium, without a window. */
export async function launchChromium() {
  const executablePath = NAMES.map((name) => which.sync(name, { nothrow: true })).find(Boolean);
  if (!executablePath)
    throw new Error('Chromium is missing. Install it, or run "vklab setup --for ci".');
  return chromium.launch({ executablePath });
}
