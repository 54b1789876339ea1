import { RESEARCH_NOTICE, type StudyTriaged } from '@hilum/core';
import { derivedUid, findingConcept, validDate } from '@hilum/dicom';
import type { Settings } from '@hilum/runtime';
import {
  callConcept,
  conclusionOf,
  PRIORITY,
  priorityConcept,
  PROBABILITY,
  TRIAGE,
  type Concept,
} from './conclusion.ts';

const TERMINOLOGY = 'http://terminology.hl7.org/CodeSystem';
const PRIVATE_SYSTEM = `urn:oid:${derivedUid('codes')}`;
const SYSTEMS: Partial<Record<string, string>> = {
  SCT: 'http://snomed.info/sct',
  DCM: 'http://dicom.nema.org/resources/ontology/DCM',
};

type Systems = Pick<Settings, 'fhirPatientSystem' | 'fhirAccessionSystem'>;

const concept = ([code, scheme, display]: Concept): object => ({
  coding: [{ system: SYSTEMS[scheme] ?? PRIVATE_SYSTEM, code, display }],
});
const term = (table: string, code: string): object => ({ coding: [{ system: `${TERMINOLOGY}/${table}`, code }] });
const uidIdentifier = (uid: string): { system: string; value: string } => ({
  system: 'urn:dicom:uid',
  value: `urn:oid:${uid}`,
});
const flag = (code: string): object[] => [term('v3-ObservationInterpretation', code)];

const dateOf = (text = ''): string | undefined => validDate(text).replace(/(....)(..)(..)/, '$1-$2-$3') || undefined;

/** Unescaped, a comma in a value would mean "or". */
function searchFor(type: string, { system, value }: { system: string; value: string }): string {
  const token = [system, value].map((part) => part.replace(/[\\,|$]/g, '\\$&')).join('|');
  return `${type}?identifier=${encodeURIComponent(token)}`;
}

/** A conditional reference. The birth date must match too, since a study from elsewhere may bear a local patient's ID. */
export function patientSearch({ patient }: StudyTriaged, { fhirPatientSystem: system }: Systems): string | undefined {
  const born = dateOf(patient.birthDate);
  return system && patient.id && born && `${searchFor('Patient', { system, value: patient.id })}&birthdate=${born}`;
}

function subjectOf({ patient }: StudyTriaged, system?: string, reference?: string): object | undefined {
  if (!patient.id) return undefined;
  const assigner = patient.issuer ? { display: patient.issuer } : undefined;
  return { reference, type: 'Patient', identifier: { system, value: patient.id, assigner } };
}

function observationsOf(event: StudyTriaged): { id: string }[] {
  const { priority, findings } = event;
  const raised = priority && priority !== 'routine' ? flag(priority === 'critical' ? 'AA' : 'A') : undefined;
  const overall = {
    id: 'priority',
    code: concept(PRIORITY),
    valueCodeableConcept: concept(priorityConcept(event)),
    interpretation: raised,
  };
  const each = findings.map(({ name, call, probability }, index) => {
    const percent = {
      value: Math.round(1000 * probability) / 10,
      unit: '%',
      system: 'http://unitsofmeasure.org',
      code: '%',
    };
    return {
      id: `finding-${index + 1}`,
      code: concept(findingConcept(name)),
      valueCodeableConcept: concept(callConcept(call)),
      interpretation: flag(call === 'present' ? 'A' : 'IND'),
      component: [{ code: concept(PROBABILITY), valueQuantity: percent }],
    };
  });
  return [overall, ...each];
}

/**
 * An R4 transaction with one conditional update. A study has one DiagnosticReport, which holds its Observations, so a
 * repeat changes nothing and a revision leaves no stale finding behind. `patient` is a reference to the Patient.
 */
export function reportTransaction(event: StudyTriaged, systems: Systems, patient?: string): object {
  const { studyUid, accessionNumber, pack, triagedAt } = event;
  const identifier = uidIdentifier(derivedUid('diagnostic-report', studyUid));
  const common = {
    status: 'preliminary',
    subject: subjectOf(event, systems.fhirPatientSystem, patient),
    effectiveDateTime: dateOf(event.studyDate),
    issued: triagedAt,
  };
  const observations = observationsOf(event).map((observation) => ({
    resourceType: 'Observation',
    ...common,
    category: [term('observation-category', 'imaging')],
    device: { display: pack ? `Hilum, ${pack.name} ${pack.version}` : 'Hilum' },
    note: [{ text: RESEARCH_NOTICE }],
    ...observation,
  }));
  const order = { type: term('v2-0203', 'ACSN'), system: systems.fhirAccessionSystem, value: accessionNumber };
  const resource = {
    resourceType: 'DiagnosticReport',
    contained: observations,
    identifier: [identifier],
    basedOn: accessionNumber ? [{ type: 'ServiceRequest', identifier: order }] : undefined,
    ...common,
    category: [term('v2-0074', 'RAD')],
    code: concept(TRIAGE),
    result: observations.map(({ id }) => ({ reference: `#${id}` })),
    imagingStudy: [{ type: 'ImagingStudy', identifier: uidIdentifier(studyUid) }],
    conclusion: conclusionOf(event).join(' '),
  };
  const url = searchFor('DiagnosticReport', identifier);
  const entry = { fullUrl: `urn:uuid:${event.id}`, resource, request: { method: 'PUT', url } };
  return { resourceType: 'Bundle', type: 'transaction', entry: [entry] };
}
