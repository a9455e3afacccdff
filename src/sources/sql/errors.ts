import { KeelsyncError } from '../../model/errors';

export function configError(code: string, message: string, remedy: string): KeelsyncError {
  return new KeelsyncError('config', { code, message, remedy });
}
