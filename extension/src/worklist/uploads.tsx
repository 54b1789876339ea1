import { messageOf } from '@hilum/core';
import { fromEvent } from 'file-selector';
import { FileUp, X } from 'lucide-react';
import pLimit from 'p-limit';
import { useEffect, useRef, useState, type ReactElement } from 'react';
import { create } from 'zustand';
import { attempt } from '../ohif/host.ts';
import { request } from '../orchestrator/api.ts';
import { counted } from '../ui/format.ts';

const MAX_REFUSALS_LISTED = 5;

interface Uploads {
  total: number;
  stored: number;
  refused: { name: string; message: string }[];
}

const useUploads = create<Uploads>(() => ({ total: 0, stored: 0, refused: [] }));
const fewAtOnce = pLimit(3);

const isFinished = ({ total, stored, refused }: Uploads): boolean => stored + refused.length === total;

async function send(file: File): Promise<void> {
  try {
    await request('POST', '/api/uploads', file);
    useUploads.setState(({ stored }) => ({ stored: stored + 1 }));
  } catch (error) {
    useUploads.setState(({ refused }) => ({ refused: [...refused, { name: file.name, message: messageOf(error) }] }));
  }
}

function upload(files: File[]): void {
  if (isFinished(useUploads.getState())) useUploads.setState(useUploads.getInitialState());
  useUploads.setState(({ total }) => ({ total: total + files.length }));
  for (const file of files) void fewAtOnce(send, file);
}

export function AddFilesButton(): ReactElement {
  const picker = useRef<HTMLInputElement>(null);
  return (
    <>
      <button className="h-button" onClick={() => picker.current?.click()}>
        <FileUp size={14} /> Add DICOM files
      </button>
      <input
        ref={picker}
        type="file"
        multiple
        hidden
        onChange={({ target }) => {
          upload([...(target.files ?? [])]);
          target.value = '';
        }}
      />
    </>
  );
}

function Progress(): ReactElement | null {
  const uploads = useUploads();
  const { total, stored, refused } = uploads;
  if (total === 0) return null;
  const finished = isFinished(uploads);
  return (
    <div className="h-toast" role="status">
      <div className="h-line h-apart">
        <span>
          {finished
            ? `Added ${stored} of ${counted(total, 'file')}`
            : `Adding ${counted(total, 'file')}: ${stored + refused.length} done`}
        </span>
        {finished && (
          <button
            className="h-button"
            data-variant="ghost"
            aria-label="Dismiss"
            onClick={() => useUploads.setState(useUploads.getInitialState())}
          >
            <X size={14} />
          </button>
        )}
      </div>
      {refused.slice(0, MAX_REFUSALS_LISTED).map(({ name, message }, at) => (
        <p key={at} className="h-small">
          <bdi>{name}</bdi>: <span className="h-muted">{message}</span>
        </p>
      ))}
      {refused.length > MAX_REFUSALS_LISTED && (
        <p className="h-small h-muted">and {refused.length - MAX_REFUSALS_LISTED} more</p>
      )}
    </div>
  );
}

/** Takes files and folders that are dropped anywhere on the page. */
export function DropTarget(): ReactElement {
  const [dragging, setDragging] = useState(false);
  useEffect(() => {
    const listening = new AbortController();
    const options = { signal: listening.signal };
    const onDragOver = (event: DragEvent): void => {
      if (!event.dataTransfer?.types.includes('Files')) return;
      event.preventDefault();
      setDragging(true);
    };
    const onDrop = (event: DragEvent): void => {
      event.preventDefault();
      setDragging(false);
      const dropped = fromEvent(event).then((items) => upload(items.filter((item) => item instanceof File)));
      attempt('The files could not be read', dropped);
    };
    document.addEventListener('dragover', onDragOver, options);
    document.addEventListener('dragleave', ({ relatedTarget }) => setDragging(relatedTarget !== null), options);
    document.addEventListener('drop', onDrop, options);
    return () => listening.abort();
  }, []);
  return (
    <>
      {dragging && (
        <div className="h-drop">
          <FileUp size={40} strokeWidth={1.25} /> Drop DICOM files or folders to triage them
        </div>
      )}
      <Progress />
    </>
  );
}
