import { Argument, Command, CommanderError, InvalidArgumentError, Option } from 'commander';
import { messageOf, RESEARCH_NOTICE, UsageError } from '@hilum/core';
import packageJson from '../package.json' with { type: 'json' };
import { printable } from './terminal/text.ts';

function wholeNumber(least: number): (text: string) => number {
  return (text) => {
    if (!/^\d+$/.test(text) || Number(text) < least)
      throw new InvalidArgumentError(`Give a whole number from ${least}.`);
    return Number(text);
  };
}

function commaList(text: string, earlier: string[] = []): string[] {
  const names = text.split(',').map((name) => name.trim());
  if (names.includes('')) throw new InvalidArgumentError('Give names with commas between them.');
  return [...earlier, ...names];
}

/** A command's module loads only when it is called, which keeps the start of every other command quick. */
function lazily<Arguments extends unknown[]>(
  load: () => Promise<(...values: Arguments) => Promise<void>>,
): (...values: Arguments) => Promise<void> {
  return async (...values) => {
    const action = await load();
    await action(...values);
  };
}

const packOption = new Option('--pack <dir>', 'model pack: a folder, or hf://OWNER/NAME@COMMIT (default: HILUM_PACK)');
const threadsOption = new Option('--threads <n>', 'the most cores to use (default: all)').argParser(wholeNumber(1));

const program = new Command('hilum')
  .description(`Chest X-ray triage. ${RESEARCH_NOTICE}`)
  .version(packageJson.version)
  .showHelpAfterError('Add --help for the options.')
  .exitOverride();

program
  .command('analyze')
  .alias('analyse')
  .description('read chest radiographs, and list them most urgent first')
  .argument('<path...>', "DICOM, PNG or JPEG files, folders of them, or a study's DICOMweb URL")
  .option('--json', 'print one line of JSON for each file')
  .option('--out <dir>', 'write a DICOM report here for each DICOM image')
  .option('--overlay', 'with --out, write a PNG of each image with its findings')
  .option('--store', "send the reports on a study's images back to its archive")
  .addOption(new Option('--device <name>', 'where the CNNs run').choices(['cpu', 'cuda', 'auto']).default('cpu'))
  .option('--min-age <years>', 'skip patients younger than this (default: 16)', wholeNumber(0))
  .addOption(packOption)
  .addOption(threadsOption)
  .action(lazily(async () => (await import('./commands/analyze.ts')).analyzeCommand));

/** The commands that work through a table of labels. */
function tableCommand(name: string, description: string, split: string): Command {
  return program
    .command(name)
    .description(description)
    .argument('<labels.csv>', "Hilum's, ChestX-ray14's or CheXpert's label table")
    .option('--images <dir>', 'where the images are (default: beside the table, or in its images folder)')
    .option('--split <names>', `the rows to use, by their split column (default: ${split})`)
    .option('--ignore <names>', 'labels or columns that are not findings', commaList)
    .addOption(threadsOption);
}

const uncertainOption = new Option('--uncertain <as>', 'what an uncertain label counts as')
  .choices(['absent', 'present', 'ignore'])
  .default('absent');

tableCommand('evaluate', 'score a pack against labels', 'test, where there is one')
  .option('--json', 'print every figure as JSON')
  .option('--report <file.html>', 'write one page of tables and plots')
  .addOption(packOption)
  .option('--boxes <file>', "radiologists' boxes (default: boxes.csv or BBox_List_2017.csv beside the table)")
  .option('--elsewhere <path>', "a table or folder of another hospital's images, to see whether entropy rises")
  .option('--compare-dropout', 'read every image twice, to compare Bernoulli with Gaussian dropout')
  .addOption(uncertainOption)
  .action(lazily(async () => (await import('./commands/evaluate.ts')).evaluateCommand));

tableCommand(
  'calibrate',
  "copy a pack, with its probabilities and thresholds fitted to a site's labels",
  'tune; never test',
)
  .requiredOption('--out <dir>', 'a new folder for the pack')
  .addOption(packOption)
  .option('--findings <names>', 'refit only these, and keep the rest as they are', commaList)
  .option('--min-positives <n>', 'the fewest positives, and negatives, that a finding needs', wholeNumber(1), 10)
  .option('--threshold <policy>', 'f-score[=BETA], mean, sensitivity=SHARE or alert-rate=SHARE', 'f-score')
  .option('--floor <probability>', 'the lowest that any threshold may be (default: 10% for f-score, else none)')
  .option('--band <share>', "the share of each finding's calls that is to be uncertain", '7%')
  .addOption(uncertainOption)
  .action(lazily(async () => (await import('./commands/calibrate.ts')).calibrateCommand));

tableCommand('prepare', 'write labelled images as the trainer reads them', 'all')
  .requiredOption('--out <dir>', 'the folder for images.u8 and index.json')
  .option('--findings <names>', "the findings to give labels for, in order (default: the table's)", commaList)
  .action(lazily(async () => (await import('./commands/prepare.ts')).prepareCommand));

program
  .command('serve')
  .description('run everything in one process: archive, triage, reading list and viewer')
  .argument('[folder...]', 'folders of DICOM files to import and watch')
  .option('--port <n>', 'the port to listen on; 0 takes any that is free (default: 8080)', wholeNumber(0))
  .option('--host <address>', 'the address to listen on; any but loopback needs authentication (default: 127.0.0.1)')
  .option('--data <dir>', 'where the archive and the ledger are kept', 'hilum-data')
  .addOption(packOption)
  .addOption(threadsOption)
  .action(lazily(async () => (await import('./commands/serve.ts')).serveCommand));

program
  .command('orchestrator')
  .description("run a hospital's ledger, API and viewer; set by HILUM_* variables")
  .option('--port <n>', 'the port to listen on (default: 8080)', wholeNumber(0))
  .option('--migrate-only', 'bring the database up to date, and stop')
  .action(lazily(async () => (await import('./commands/orchestrator.ts')).orchestratorCommand));

program
  .command('backfill')
  .description("queue the archive's earlier studies, behind the live ones; set by HILUM_* variables")
  .requiredOption('--from <date>', 'the first study date, as YYYY-MM-DD')
  .option('--to <date>', 'the last (default: yesterday)')
  .option('--dry-run', 'only count them')
  .action(lazily(async () => (await import('./commands/backfill.ts')).backfillCommand));

program
  .command('worker')
  .description('analyse the images that Kafka requests, and files posted to /analyze; set by HILUM_* variables')
  .option('--port <n>', 'for probes, metrics and /analyze (default: 8081)', wholeNumber(0))
  .addOption(packOption)
  .addOption(threadsOption)
  .action(lazily(async () => (await import('./commands/worker.ts')).workerCommand));

program
  .command('doctor')
  .description('check the HILUM_* settings, and try each connection that they name')
  .addArgument(new Argument('[service]', 'check only what this service needs').choices(['orchestrator', 'worker']))
  .option('--json', 'print one line of JSON for each check')
  .option('--list', 'print every setting with its default, as a settings file to fill in')
  .action(lazily(async () => (await import('./commands/doctor.ts')).doctorCommand));

// A reader such as `head` may close the pipe early.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
  process.exit();
});

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : 2;
  } else {
    process.stderr.write(`hilum: ${messageOf(error).replace(/[^\n]+/g, printable)}\n`);
    process.exitCode = error instanceof UsageError ? 2 : 1;
  }
}
