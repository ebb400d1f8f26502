// Makes a photo fit to send before it leaves the phone, where the connection is slowest.
import { isSmallEnough, PHOTO_QUALITY, type Size, shrink } from "../src/core/photos.ts";

const SENDABLE = /^image\/(jpeg|png|gif|webp)$/;

/** A photo that is large, or in a format that the model does not read, becomes a JPEG. Other files stay as they are. */
export async function prepare(file: File, workerUrl: string): Promise<File> {
  const picture = await createImageBitmap(file).catch(() =>
    decodeHeic(file, workerUrl).catch(() => undefined),
  );
  try {
    if (!picture || (SENDABLE.test(file.type) && isSmallEnough(file.size, picture))) return file;
    const jpeg = await shrink(picture, (size) => encode(picture, size));
    return new File([jpeg], `${file.name.replace(/\.\w+$/, "")}.jpg`, { type: jpeg.type });
  } finally {
    picture?.close();
  }
}

function encode(picture: ImageBitmap, { width, height }: Size): Promise<Blob> {
  const canvas = new OffscreenCanvas(width, height);
  const context = canvas.getContext("2d") as OffscreenCanvasRenderingContext2D;
  // JPEG has no transparency, and would otherwise put black behind a screenshot's black text.
  context.fillStyle = "#fff";
  context.fillRect(0, 0, width, height);
  context.imageSmoothingQuality = "high";
  context.drawImage(picture, 0, 0, width, height);
  return canvas.convertToBlob({ type: "image/jpeg", quality: PHOTO_QUALITY / 100 });
}

/** Only Safari reads HEIC by itself. The decoder is many times the size of the box, so it is loaded on demand. */
async function decodeHeic(file: File, workerUrl: string): Promise<ImageBitmap | undefined> {
  if (!/^ftyp(hei[cxms]|hev[cx]|m[is]f1)$/.test(await file.slice(4, 12).text())) return undefined;
  const { default: load } = await import(`${workerUrl.replace(/\/$/, "")}/widget/libheif.js`);
  const { HeifDecoder } = await load();
  const [image] = new HeifDecoder().decode(new Uint8Array(await file.arrayBuffer()));
  const pixels = await new Promise<ImageData>((resolve) =>
    image.display(new ImageData(image.get_width(), image.get_height()), resolve),
  );
  return createImageBitmap(pixels);
}
