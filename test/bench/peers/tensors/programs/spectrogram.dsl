// The power in 998 frames of 400 samples, as speech recognisers take it.

import complex;
import fft;

export function tensor[998,201] spectrogram(tensor[160000] sound, tensor[400] window) {
    auto z = fft.rfft([ sound[160 * frame..<160 * frame + 400] * window | frame in 0..<998 ]);
    return complex.re(z)^2 + complex.im(z)^2;
}
