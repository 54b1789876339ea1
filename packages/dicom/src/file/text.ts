import { isUtf8 } from 'node:buffer';
import { convertBytes } from 'dicom-character-set';

/** Spells `ISO IR 100` or `iso_ir100` as PS3.3 C.12.1.1.2 does. */
function standardTerms(specificCharacterSet: string): string {
  return specificCharacterSet
    .toUpperCase()
    .replace(/ISO[ _-]?IR[ _-]?/g, 'ISO_IR ')
    .replace(/ISO[ _-]?2022[ _-]?IR[ _-]?/g, 'ISO 2022 IR ')
    .replace(/^(ISO_IR|ISO 2022 IR) 6$/, '');
}

/** Text in a character set that the file does not name, or names wrongly, must not stop the triage of its image. */
export function decodeText(bytes: Uint8Array, specificCharacterSet: string, vr: string): string {
  const undeclared = (): string => new TextDecoder(isUtf8(bytes) ? 'utf-8' : 'windows-1252').decode(bytes);
  const terms = standardTerms(specificCharacterSet);
  if (terms === '') return undeclared();
  // Latin-9 joined the standard after the library's tables were written.
  if (terms === 'ISO_IR 203') return new TextDecoder('iso-8859-15').decode(bytes);
  try {
    return convertBytes(terms, bytes, { vr });
  } catch {
    return undeclared();
  }
}
