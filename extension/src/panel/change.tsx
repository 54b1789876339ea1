import { findingLabel, logit, probabilityLabel, type Analysis, type CalledFinding } from '@hilum/core';
import type { UseQueryResult } from '@tanstack/react-query';
import { ArrowDownRight, ArrowRight, ArrowUpRight, Columns2 } from 'lucide-react';
import type { ReactElement } from 'react';
import { earlierCall, isComparing, type Prior } from '../reading/prior.ts';
import { useReading } from '../reading/store.ts';
import { dicomDate } from '../ui/format.ts';
import { CommandButton } from './command-button.tsx';

/** The arrow stays level until the odds have doubled or halved, which suits rare and common findings alike. */
const STEADY = Math.LN2;

export function Change({ now, before }: { now: CalledFinding; before: CalledFinding }): ReactElement {
  const rise = logit(now.probability) - logit(before.probability);
  const [Icon, direction] =
    Math.abs(rise) < STEADY ? [ArrowRight, 'Similar'] : rise > 0 ? [ArrowUpRight, 'Up'] : [ArrowDownRight, 'Down'];
  return (
    <span className="h-change" title={`${direction}: the prior scored ${probabilityLabel(before.probability)}`}>
      <Icon size={13} role="img" aria-label={direction} />
      prior {probabilityLabel(before.probability)}
    </span>
  );
}

export function PriorSummary({
  query,
  analysis,
}: {
  query: UseQueryResult<Prior | null>;
  analysis: Analysis;
}): ReactElement {
  const comparing = useReading(isComparing);
  const prior = query.data;
  if (!prior) {
    const text = {
      pending: 'Looking for a prior…',
      error: 'Priors could not be searched.',
      success: 'No earlier analysed chest.',
    };
    return <p className="h-muted h-small">{text[query.status]}</p>;
  }
  const cleared = analysis.findings.filter(
    ({ name, call }) => call === 'absent' && earlierCall(prior, name)?.call === 'present',
  );
  return (
    <div className="h-prior">
      <div className="h-line h-apart">
        <span>
          <span className="h-muted">Prior</span> {dicomDate(prior.studyDate) || 'undated'}
        </span>
        <CommandButton command="hilumCompare" variant="ghost" aria-pressed={comparing}>
          <Columns2 size={14} /> Compare
        </CommandButton>
      </div>
      {cleared.length > 0 && (
        <p className="h-muted h-small">
          No longer flagged: {cleared.map(({ name }) => findingLabel(name)).join(', ')}.
        </p>
      )}
      {prior.pack.digest !== analysis.pack.digest && (
        <p className="h-muted h-small">Another model pack read the prior, so the scores do not compare exactly.</p>
      )}
    </div>
  );
}
