import { CircleAlert } from 'lucide-react';
import type { ReactElement } from 'react';
import { useUnsaved } from '../orchestrator/verdicts.ts';
import { counted } from './format.ts';
import { Banner } from './notice.tsx';

export function UnsavedBanner(): ReactElement | null {
  const { verdicts, setback } = useUnsaved();
  if (!setback) return null;
  return (
    <Banner icon={CircleAlert}>
      {counted(verdicts.length, 'verdict is', 'verdicts are')} not saved yet. {setback} Keep this tab open, and Hilum
      will go on trying.
    </Banner>
  );
}
