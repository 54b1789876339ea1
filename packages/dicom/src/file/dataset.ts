import { DICTIONARY, type Keyword } from './dictionary.ts';
import { viewOf, type Elements } from './element-reader.ts';
import { decodeText } from './text.ts';

/** Far above the longest value that the standard allows in any attribute that is read as text. */
const MAX_TEXT_BYTES = 16_384;

/** Tolerant access to attributes: an absent, empty or unreadable value is simply not there. */
export class Dataset {
  private readonly characterSet: string = '';

  constructor(
    readonly elements: Elements,
    inheritedCharacterSet = '',
  ) {
    this.characterSet = this.text('SpecificCharacterSet') ?? inheritedCharacterSet;
  }

  text(keyword: Keyword): string | undefined {
    const bytes = this.elements.get(keyword)?.value.subarray(0, MAX_TEXT_BYTES);
    if (!bytes) return undefined;
    const text = decodeText(bytes, this.characterSet, DICTIONARY[keyword][1]);
    // Writers in C leave whatever their buffer held after the terminator.
    return text.split('\0', 1)[0]!.trim() || undefined;
  }

  /** A code string, in capitals and with one spelling for the gap between its words. */
  code(keyword: Keyword): string | undefined {
    return this.text(keyword)?.toUpperCase().replace(/[ -]/g, '_');
  }

  /** An unreadable value is NaN, so that the others keep their places. */
  numbers(keyword: Keyword): number[] {
    const vr = this.elements.get(keyword)?.vr;
    if (DICTIONARY[keyword][1] === 'US' && vr !== 'IS' && vr !== 'DS') return [...this.words(keyword, 8)];
    const values = this.text(keyword)?.split('\\') ?? [];
    return values.map((value) => (value.trim() === '' ? NaN : Number(value.replace(',', '.'))));
  }

  number(keyword: Keyword): number | undefined {
    const [first] = this.numbers(keyword);
    return Number.isFinite(first) ? first : undefined;
  }

  words(keyword: Keyword, most: number): Uint16Array {
    const element = this.elements.get(keyword);
    if (!element) return new Uint16Array();
    const view = viewOf(element.value);
    const words = new Uint16Array(Math.min(most, element.value.length >> 1));
    for (let index = 0; index < words.length; index++) words[index] = view.getUint16(2 * index, element.littleEndian);
    return words;
  }

  items(keyword: Keyword): Dataset[] {
    return this.elements.get(keyword)?.items?.map((item) => new Dataset(item, this.characterSet)) ?? [];
  }
}
