"""Writes a chest for each character set, and prints the names: names.py write SOURCE.dcm FOLDER.

Or prints the patient's name in each file: names.py read FILE...
"""

import json
import sys
from pathlib import Path

import pydicom
from chest import Chest

NAMES = {
    "ISO_IR 100": "Müller^Jörg",
    "ISO_IR 101": "Dvořák^Łucja",
    "ISO_IR 109": "Ġużeppi^Ħili",
    "ISO_IR 110": "Bērziņš^Jānis",
    "ISO_IR 144": "Иванов^Пётр",
    "ISO_IR 127": "قباني^نزار",
    "ISO_IR 126": "Διονυσίου^Νίκος",
    "ISO_IR 138": "שרון^דבורה",
    "ISO_IR 148": "Çavuşoğlu^İpek",
    "ISO_IR 166": "นามสกุล^ชื่อ",
    "ISO_IR 13": "ﾔﾏﾀﾞ^ﾀﾛｳ",
    "ISO_IR 192": "Wang^XiaoDong=王^小東",
    "GB18030": "Wang^XiaoDong=王^小东",
    "GBK": "Wang^XiaoDong=王^小东",
    "\\ISO 2022 IR 87": "Yamada^Tarou=山田^太郎=やまだ^たろう",
    "ISO 2022 IR 13\\ISO 2022 IR 87": "ﾔﾏﾀﾞ^ﾀﾛｳ=山田^太郎=やまだ^たろう",
    "\\ISO 2022 IR 87\\ISO 2022 IR 159": "Mori^Ogai=森^鷗外",
    "\\ISO 2022 IR 149": "Hong^Gildong=洪^吉洞=홍^길동",
    "ISO 2022 IR 100\\ISO 2022 IR 144": "Müller^Пётр",
}
# Stated wrongly, or in a way that pydicom does not write: the character set, the name and its bytes.
BY_HAND = [
    (None, "Müller^Jörg", "Müller^Jörg".encode("latin1")),
    (None, "Müller^Jörg", "Müller^Jörg".encode()),
    ("ISO IR 144", "Иванов^Пётр", "Иванов^Пётр".encode("iso8859_5")),
    ("UTF-8", "Nguyễn^Văn", "Nguyễn^Văn".encode()),
    ("ISO_IR 203", "Šimek^Œuvre", "Šimek^Œuvre".encode("iso8859_15")),
    ("\\ISO 2022 IR 58", "Zhang=张^小东", b"Zhang=\x1b$)A\xd5\xc5^\x1b$)A\xd0\xa1\xb6\xab"),
]

if sys.argv[1] == "read":
    print(json.dumps([str(pydicom.dcmread(path).PatientName) for path in sys.argv[2:]]))
    sys.exit()

chest = Chest(sys.argv[2], Path(sys.argv[3]))
written = {}
for terms, name in NAMES.items():
    image = chest.eight_bit(SpecificCharacterSet=terms.split("\\"), PatientName=name)
    written[chest.write(f"name-{len(written)}", image).stem] = name
for terms, name, encoded in BY_HAND:
    # pydicom would put these right, so they take the place of fillers of their own length.
    stated, filler = (terms or "").encode().ljust(16), b"#" * (len(encoded) + len(encoded) % 2)
    path = chest.write(
        f"name-{len(written)}", chest.eight_bit(SpecificCharacterSet="ISO 2022 IR 100", PatientName=filler)
    )
    file = path.read_bytes().replace(b"ISO 2022 IR 100 ", stated, 1)
    path.write_bytes(file.replace(filler, encoded.ljust(len(filler)), 1))
    written[path.stem] = name
print(json.dumps(written))
