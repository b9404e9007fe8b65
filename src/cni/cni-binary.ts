import { imageReference } from '../values/image';
import { instanceOf } from '../values/instance';
import { absolutePath } from '../values/names';
import { Parser } from '../values/parse';
import { PropPath } from '../values/prop-path';

/** A file in an image. */
export interface ImageFile {
  readonly image: string;
  readonly path: string;
}

/** Where a CNI plugin's binary comes from. A plugin whose binary is missing stops every new pod on the node. */
export class CniBinary {
  /**
   * Copies the binary from an image to each node. An init container makes the copy, atomically.
   *
   * @param image a pinned reference, pulled as written; the image needs `sh`, `cp`, `chmod` and `mv`
   * @param path the binary's path in the image
   */
  public static fromImage(image: string, path: string): CniBinary {
    const propPath = new PropPath('CniBinary.fromImage');
    return new CniBinary({
      image: imageReference(image, propPath.at('image')),
      path: absolutePath(path, propPath.at('path')),
    });
  }

  /** Uses the binary that every node already has in its CNI binary directory. */
  public static onHost(): CniBinary {
    return new CniBinary();
  }

  /** @internal */
  public readonly _file?: ImageFile;

  private constructor(file?: ImageFile) {
    this._file = file;
  }
}

export const cniBinary: Parser<CniBinary> = instanceOf(
  () => CniBinary,
  'CniBinary.fromImage(image, path) or CniBinary.onHost()',
);
