import { CircleAlert, Inbox, LoaderCircle, type LucideIcon } from 'lucide-react';
import type { ReactElement, ReactNode } from 'react';

const ICONS = { loading: LoaderCircle, error: CircleAlert, empty: Inbox };

interface NoticeProps {
  kind: keyof typeof ICONS;
  title: string;
  icon?: LucideIcon;
  children?: ReactNode;
  action?: ReactNode;
}

/** Stands in for content that is loading, has failed or is not there. */
export function Notice({ kind, title, icon: Icon = ICONS[kind], children, action }: NoticeProps): ReactElement {
  return (
    <div className="h-notice" data-kind={kind} role={kind === 'error' ? 'alert' : 'status'}>
      <Icon size={28} strokeWidth={1.5} />
      <p className="h-notice-title">{title}</p>
      {children && <p className="h-muted">{children}</p>}
      {action}
    </div>
  );
}

export function Failure({ title, error, retry }: { title: string; error: Error; retry: () => unknown }): ReactElement {
  const action = (
    <button className="h-button" onClick={() => void retry()}>
      Try again
    </button>
  );
  return (
    <Notice kind="error" title={title} action={action}>
      {error.message}
    </Notice>
  );
}

export function Banner({ icon: Icon, children }: { icon: LucideIcon; children: ReactNode }): ReactElement {
  return (
    <div className="h-banner" role="status">
      <Icon size={14} />
      <span>{children}</span>
    </div>
  );
}
