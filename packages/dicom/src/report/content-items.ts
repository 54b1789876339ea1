import type { Box } from '@hilum/core';
import { code, dcm } from './codes.ts';
import { encodeItem, type Attributes, type Item } from './encoding.ts';

type Relationship = 'CONTAINS' | 'HAS CONCEPT MOD' | 'HAS OBS CONTEXT' | 'HAS PROPERTIES';

function contentItem(relationship: Relationship, type: string, name: Item, value: Attributes): Item {
  return encodeItem({ RelationshipType: relationship, ValueType: type, ConceptNameCodeSequence: [name], ...value });
}

export function template(identifier: string): Attributes {
  return { ContentTemplateSequence: [encodeItem({ MappingResource: 'DCMR', TemplateIdentifier: identifier })] };
}

export function container(name: Item, children: Item[], more?: Attributes): Item {
  return contentItem('CONTAINS', 'CONTAINER', name, {
    ContinuityOfContent: 'SEPARATE',
    ContentSequence: children,
    ...more,
  });
}

export function text(relationship: Relationship, name: Item, value: string, children?: Item[]): Item {
  return contentItem(relationship, 'TEXT', name, { TextValue: value, ContentSequence: children });
}

export function coded(relationship: Relationship, name: Item, value: Item, children?: Item[]): Item {
  return contentItem(relationship, 'CODE', name, { ConceptCodeSequence: [value], ContentSequence: children });
}

export function uidReference(name: Item, uid: string): Item {
  return contentItem('HAS OBS CONTEXT', 'UIDREF', name, { UID: uid });
}

export function numeric(relationship: Relationship, name: Item, value: string, unit: Item): Item {
  return contentItem(relationship, 'NUM', name, {
    MeasuredValueSequence: [encodeItem({ NumericValue: value, MeasurementUnitsCodeSequence: [unit] })],
  });
}

export function percentage(relationship: Relationship, name: Item, probability: number): Item {
  return numeric(relationship, name, (100 * probability).toFixed(1), code('%', 'UCUM', 'Percent'));
}

export function image(relationship: 'CONTAINS' | 'SELECTED FROM', reference: Item): Item {
  return encodeItem({
    RelationshipType: relationship,
    ValueType: 'IMAGE',
    ConceptNameCodeSequence: [dcm('111040', 'Original Source')],
    ReferencedSOPSequence: [reference],
  });
}

export function imageRegion({ x, y, width, height }: Box, selectedFrom: Item): Item {
  const [right, bottom] = [x + width, y + height];
  return contentItem('CONTAINS', 'SCOORD', dcm('111030', 'Image Region'), {
    GraphicType: 'POLYLINE',
    // With five points, stock OHIF offers to load the region as a rectangle of its own, and then fails to.
    GraphicData: [x, y, x + width / 2, y, right, y, right, bottom, x, bottom, x, y],
    ContentSequence: [selectedFrom],
  });
}
