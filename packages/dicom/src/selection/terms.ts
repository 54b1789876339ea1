/** Capitals without accents, in words parted by single spaces: `Thorax p.a.` becomes `THORAX PA`. */
export function normalised(text = ''): string {
  return text
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .normalize('NFC')
    .toUpperCase()
    .replace(/(?<!\p{L})([AP])[./ -]{1,2}([AP])(?!\p{L})/gu, '$1$2')
    .replace(/[^\p{L}]+/gu, ' ')
    .trim();
}

/** A test for any of the whole `words`, or any of the `stems` even within a word, as compounds and CJK text need. */
function terms(words: string, stems: string): (text: string | undefined) => boolean {
  const wordSet = new Set(normalised(words).split(' '));
  const stemList = normalised(stems).split(' ');
  return (text) => {
    const plain = normalised(text);
    return plain.split(' ').some((word) => wordSet.has(word)) || stemList.some((stem) => plain.includes(stem));
  };
}

export const namesChest = terms(
  'CXR THX RIB RIBS RIBCAGE HEART COR MEDIASTINUM KLP ОГК',
  `CHEST THORAX TORAX TORACE TORAKS LUNG PULMO POUMON POLMON BRUSTKORB BORSTKAS PECHO PEITO POITRINE KLATK PIERSIOW HRUDN
   MELLKAS KEUHKO AKCIGER GOGUS КЛЕТК ЛЕГК ΘΩΡΑΚ 胸部 胸片 肺 흉부 صدر חזה`,
);

/** The defined terms of PS3.16 annex L that radiography uses, and their commonest translations. */
export const namesOtherBodyPart = terms(
  `HEAD SKULL BRAIN FACE JAW ORBIT SINUS SINUSES NOSE TMJ NECK ARM UPPERARM FOREARM HAND HANDS WRIST THUMB ELBOW HIP HIPS
   LEG LEGS LOWERLEG THIGH CALF KNEE KNEES ANKLE FOOT FEET HEEL TOE TOES KUB ABD BREAST COCCYX RADIUS ULNA
   HWS BWS LWS KNIE FUSS KOPF HALS CRANE GENOU PIED MANO CODO ANCA COUDE HEUP VOET`,
  `SPINE ABDOM PELVI EXTREMIT SHOULDER CLAVIC SCAPULA HUMERUS FEMUR TIBIA FIBULA PATELLA CALCANEUS FINGER MANDIB MAXILLA
   SACRUM LUMBAR CERVICAL SCHADEL SCHAEDEL BECKEN HUFTE HUEFTE SCHULTER WIRBELS GELENK ELLENBOGEN BASSIN HANCHE EPAULE
   RACHIS POIGNET CHEVILLE CRANEO CRANIO COLUMNA COLONNA COLUNA CADERA RODILLA HOMBRO TOBILLO ADDOME BACINO GINOCCHIO
   SPALLA JOELHO BEKKEN ЧЕРЕП ПОЗВОНОЧ БРЮШН КОЛЕН 腹部 骨盤 骨盆 椎 膝 頭部 头部 복부`,
);

export const namesFrontal = terms(
  'PA AP FACE FRONTAL FRONTALE FRENTE',
  'POSTEROANT ANTEROPOST POSTERO ANTERO ПРЯМ 正面 正位 正侧',
);

export const namesLateral = terms(
  `LL RL LLD RLD LAT LLAT RLAT LATL LATERAL LATERALE LATERALNA LATERO SEITL SEITE PROFIL PROFILE PROFILO PERFIL DWARS`,
  'SEITLICH BOCZN БОКОВ 側面 侧位 側位 측면',
);

export const namesOblique = terms('LLO RLO LAO RAO LPO RPO OBL', 'OBLIQU OBLICU SCHRAG SCHRAEG 斜位');

export const namesAnimal = terms(
  'DOG CAT HORSE RABBIT PIG SHEEP RAT MOUSE BIRD HUND KATZE PFERD CHIEN CHAT PERRO GATO CANE GATTO',
  'CANIS CANINE FELIS FELINE EQUUS EQUINE BOVINE PORCINE SCROFA MUSCULUS RATTUS MACACA ORYCTOLAGUS AVIAN QUADRUPED',
);
