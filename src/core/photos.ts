// How large a photo should be. The chat box and the server both shrink by these figures.

export const MAX_SIDE_PIXELS = 8_000;
/** Eight photos of this size fit in the model's window together. */
const PHOTO_BYTES = 1_000_000;
export const PHOTO_QUALITY = 82;
/** The model scales anything larger down to about this area. */
const USEFUL_PIXELS = 3_750_000;

export interface Size {
  width: number;
  height: number;
}

export function isSmallEnough(bytes: number, { width, height }: Size): boolean {
  return bytes <= PHOTO_BYTES && Math.max(width, height) <= MAX_SIDE_PIXELS;
}

/**
 * Encodes a photo at the largest useful size, and then at half the area, twice at most, while it is too heavy.
 * The bound is on area and not on the longer side, so that a tall screenshot stays wide enough to read.
 */
export async function shrink<Photo extends { size: number }>(
  { width, height }: Size,
  encode: (size: Size) => Promise<Photo>,
): Promise<Photo> {
  let scale = Math.min(
    1,
    Math.sqrt(USEFUL_PIXELS / (width * height)),
    MAX_SIDE_PIXELS / Math.max(width, height),
  );
  for (let attempt = 1; ; attempt++, scale *= Math.SQRT1_2) {
    const scaled = (side: number): number => Math.max(1, Math.round(side * scale));
    const photo = await encode({ width: scaled(width), height: scaled(height) });
    if (photo.size <= PHOTO_BYTES || attempt === 3) return photo;
  }
}
