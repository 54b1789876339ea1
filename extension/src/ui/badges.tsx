import type { Priority } from '@hilum/core';
import { ChevronsUp, CircleHelp, TriangleAlert } from 'lucide-react';
import type { ReactElement } from 'react';
import { capitalised } from './format.ts';

const ICONS = { critical: TriangleAlert, urgent: ChevronsUp, routine: undefined };

export function PriorityBadge({ priority }: { priority: Priority }): ReactElement {
  const Icon = ICONS[priority];
  return (
    <span className="h-badge" data-tone={priority}>
      {Icon && <Icon size={13} />}
      {capitalised(priority)}
    </span>
  );
}

export function UncertainBadge(): ReactElement {
  return (
    <span className="h-badge" data-tone="uncertain" title="The model is unsure, and the priority may be too low.">
      <CircleHelp size={13} />
      Uncertain
    </span>
  );
}
