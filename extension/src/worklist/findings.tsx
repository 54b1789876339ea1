import { priorityOf, probabilityLabel, type CalledFinding, type WorklistRow } from '@hilum/core';
import type { ReactElement } from 'react';
import { triageRules } from '../orchestrator/queries.ts';
import { UncertainBadge } from '../ui/badges.tsx';
import { callLabel } from '../ui/format.ts';

/** In pixels. Estimates, since measuring would lay the page out again for each row that scrolls in. */
const WIDTHS = { letter: 7.2, chip: 50, badge: 96, more: 58 };

const described = (finding: CalledFinding): string => `${callLabel(finding)} ${probabilityLabel(finding.probability)}`;

/** As many as fit in `room` pixels, and always the first. */
export function Findings({
  row: { findings, uncertain, priority },
  room,
}: {
  row: WorklistRow;
  room: number;
}): ReactElement {
  let used = WIDTHS.more + (uncertain ? WIDTHS.badge : 0);
  const shown = findings.filter((finding, at) => {
    used += WIDTHS.chip + WIDTHS.letter * callLabel(finding).length;
    return at === 0 || used <= room;
  });
  const rest = findings.slice(shown.length);
  return (
    <>
      {uncertain && <UncertainBadge />}
      {shown.map((finding) => (
        <span
          key={finding.name}
          className="h-chip"
          data-call={finding.call}
          data-raises={priorityOf(finding, triageRules())}
        >
          {callLabel(finding)} <small>{probabilityLabel(finding.probability)}</small>
        </span>
      ))}
      {rest.length > 0 && (
        <span className="h-muted" title={rest.map(described).join(', ')}>
          +{rest.length} more
        </span>
      )}
      {priority && findings.length === 0 && <span className="h-muted">Nothing flagged</span>}
    </>
  );
}
