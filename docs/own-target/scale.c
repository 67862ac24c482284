// Scales each sample by gain / full, and gives the mean.
unsigned char scale(unsigned char *samples, unsigned char count, unsigned char gain, unsigned char full) {
  unsigned sum = 0;
  for (unsigned char i = 0; i < count; i++) {
    samples[i] = (unsigned)samples[i] * gain / full;
    sum += samples[i];
  }
  return count ? sum / count : 0;
}
