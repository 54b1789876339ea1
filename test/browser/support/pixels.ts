import sharp from 'sharp';
import { eventually } from '../../support/waiting.ts';

const isSpot = (red, green, blue) => Math.min(red, green, blue) > 252;
/** Only the middle of a heat map at full opacity: the outline and the label are yellower. */
const isHeat = (red, green) => red - green > 110;

/** The viewport's pixels as the reader sees them, from a screenshot. */
export async function pixelsOf(page, position = 0) {
  const clip = await page.locator('.viewport-element').nth(position).boundingBox();
  const { data, info } = await sharp(await page.screenshot({ clip, scale: 'css' }))
    .removeAlpha()
    .raw()
    .toBuffer({ resolveWithObject: true });
  return { data, width: info.width };
}

function centroid({ data, width }, wanted) {
  const sum = { x: 0, y: 0, count: 0 };
  for (let at = 0; at < data.length / 3; at++) {
    if (!wanted(data[3 * at], data[3 * at + 1], data[3 * at + 2])) continue;
    sum.x += at % width;
    sum.y += Math.floor(at / width);
    sum.count++;
  }
  return sum.count < 20 ? undefined : { x: sum.x / sum.count, y: sum.y / sum.count };
}

export const spotIn = async (page, position) => centroid(await pixelsOf(page, position), isSpot);
export const heatIn = async (page, position) => centroid(await pixelsOf(page, position), isHeat);
export const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);

/** Checks that the heat map is centred on the image's white spot, once the spot has left `from`. Returns where it is. */
export function expectHeatOnSpot(page, { from, position } = {}) {
  return eventually(async () => {
    const heat = await heatIn(page, position);
    await page.keyboard.press('o');
    const spot = await spotIn(page, position).finally(() => page.keyboard.press('o'));
    expect({ heat, spot }).toEqual({ heat: expect.anything(), spot: expect.anything() });
    if (from) expect(distance(spot, from)).toBeGreaterThan(10);
    expect(distance(heat, spot)).toBeLessThan(1.5);
    return spot;
  });
}

export async function setOpacity(page, percent) {
  await page.getByRole('slider', { name: 'Heat map opacity' }).fill(String(percent));
}
