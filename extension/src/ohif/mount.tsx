import { QueryClientProvider } from '@tanstack/react-query';
import { Component, type ReactElement, type ReactNode } from 'react';
import { createRoot, type Root } from 'react-dom/client';
import { queryClient } from '../orchestrator/queries.ts';
import { Notice } from '../ui/notice.tsx';

class Boundary extends Component<{ children: ReactNode }, { failed: boolean }> {
  override state = { failed: false };

  static getDerivedStateFromError(): { failed: boolean } {
    return { failed: true };
  }

  override render(): ReactNode {
    if (!this.state.failed) return this.props.children;
    return (
      <Notice kind="error" title="Hilum could not show this">
        Reload the page. If it happens again, tell your IT department.
      </Notice>
    );
  }
}

/** OHIF does not share its React, and hooks of one copy fail under the other, so we give it a bare element to fill. */
export function mounted(content: ReactNode): () => ReactElement {
  let root: Root | undefined;
  const fill = (element: HTMLElement | null): void => {
    root?.unmount();
    root = element ? createRoot(element) : undefined;
    root?.render(
      <Boundary>
        <QueryClientProvider client={queryClient}>{content}</QueryClientProvider>
      </Boundary>,
    );
  };
  return () => <div className="hilum" ref={fill} />;
}
