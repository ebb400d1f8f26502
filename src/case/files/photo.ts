import { imageDimensionsFromData } from "image-dimensions";
import { Rejection } from "../../core/errors.ts";
import { isSmallEnough, MAX_SIDE_PIXELS, PHOTO_QUALITY, shrink } from "../../core/photos.ts";
import { report, traceOf } from "../../core/report.ts";
import type { MediaFile } from "../../log/content.ts";

// The API's figures for what an image costs.
const PATCH_PIXELS = 28;
const MAX_IMAGE_TOKENS = 4_784;

export type Picture = NonNullable<ReturnType<typeof imageDimensionsFromData>>;

/** Undefined if the bytes are no image. */
export function pictureIn(bytes: Uint8Array): Picture | undefined {
  try {
    return imageDimensionsFromData(bytes);
  } catch {
    // The library reads past the end of a file that was cut short in its header.
    return undefined;
  }
}

/** Undefined if the photo is fine as it is, or if Images fails on it. It is then judged as it came. */
export async function shrunk(
  images: ImagesBinding,
  bytes: Uint8Array,
  picture: Picture,
): Promise<Uint8Array | undefined> {
  const { type } = picture;
  if (type !== "heic" && type !== "avif" && isSmallEnough(bytes.byteLength, picture)) return undefined;
  // A camera's formats have no transparency. The others may, and WebP keeps it.
  const format = type === "jpeg" || type === "heic" ? "image/jpeg" : "image/webp";
  try {
    // Only the width is given, so that a photo which its EXIF data turns on its side keeps its shape.
    const smaller = await shrink(picture, async ({ width }) => {
      const result = await images
        .input(new Blob([bytes]).stream())
        .transform({ width, fit: "scale-down" })
        .output({ format, quality: PHOTO_QUALITY, anim: false });
      return result.response().blob();
    });
    return await smaller.bytes();
  } catch (error) {
    report("warn", "photo.unshrunk", { type, bytes: bytes.byteLength, ...traceOf(error) });
    return undefined;
  }
}

export function describePhoto({ width, height, type }: Picture): Pick<MediaFile, "mediaType" | "tokens"> {
  if (type === "heic" || type === "avif")
    throw new Rejection(
      415,
      `This ${type.toUpperCase()} photo could not be converted. Send it as a JPEG.`,
      "file",
    );
  if (Math.max(width, height) > MAX_SIDE_PIXELS)
    throw new Rejection(413, `A photo may be ${MAX_SIDE_PIXELS} pixels a side at most.`, "file");
  const patches = Math.ceil(width / PATCH_PIXELS) * Math.ceil(height / PATCH_PIXELS);
  return { mediaType: `image/${type}`, tokens: Math.min(patches, MAX_IMAGE_TOKENS) };
}
